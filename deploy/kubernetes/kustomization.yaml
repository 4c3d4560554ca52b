# The gateways alone: PostgreSQL, Weaviate and the identity provider are yours. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ragward
resources:
  - gateway.yaml
  - publish-policy.yaml
  - network-policy.yaml
configMapGenerator:
  - name: ragward-settings
    files: [ragward.toml]
  - name: ragward-policy
    files: [policy.csv]
images:
  - name: ragward
    newName: registry.example.org/ragward
    newTag: 0.2.0
