# The gateways of ../kubernetes, and workers. Temporal is yours. See docs/workers.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ragward
resources:
  - ../kubernetes
  - worker.yaml
configMapGenerator:
  - name: ragward-jobs
    literals:
      - RAGWARD_JOBS__TEMPORAL=temporal-frontend.temporal.svc:7233
      - RAGWARD_JOBS__NAMESPACE=ragward
      - RAGWARD_JOBS__API_KEY_ENV=TEMPORAL_API_KEY
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {configMapRef: {name: ragward-jobs}}}
  - target: {kind: NetworkPolicy}
    patch: |
      - op: add
        path: /spec/egress/-
        value:
          to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: temporal}}}]
          ports: [{port: 7233}]
images:
  - name: ragward
    newName: registry.example.org/ragward
    newTag: 0.2.0
