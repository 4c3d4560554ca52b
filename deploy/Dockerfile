# From the repository's root: docker build -f deploy/Dockerfile -t ragward:0.2.0 .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/ragward \
    && /opt/ragward/bin/pip install --no-cache-dir --constraint constraints.txt ".[weaviate,postgres,s3,sharepoint,entra,google,google_drive,scim,smb,temporal,otel]"
# The models are in the image, so a gateway downloads nothing.
RUN /opt/ragward/bin/ragward models pull /opt/models && chmod -R a+rX /opt/models

FROM python:3.11-slim-bookworm
# Tesseract reads scanned pages. Add tesseract-ocr-deu and the like for other languages than English.
# LibreOffice reads DOC, XLS, PPT, RTF and OpenDocument. Without it, those files are skipped.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr \
        libreoffice-writer libreoffice-calc libreoffice-impress \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --no-log-init --no-create-home ragward \
    && install -d -o ragward -g ragward -m 0700 /workspace
COPY --from=build /opt/ragward /opt/ragward
COPY --from=build /opt/models /opt/models
ENV PATH=/opt/ragward/bin:$PATH \
    HOME=/tmp \
    RAGWARD_HOME=/workspace \
    RAGWARD_MODELS__FOLDER=/opt/models
USER 10001:10001
WORKDIR /workspace
EXPOSE 8000
HEALTHCHECK --start-period=120s CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/servingz')"]
ENTRYPOINT ["ragward"]
CMD ["serve", "--host", "0.0.0.0"]
