# Every pod of the namespace may talk only to what is listed here. Edit the names and the address range.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ragward
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchExpressions:
              - {key: kubernetes.io/metadata.name, operator: In, values: [ingress, monitoring]}
      ports: [{port: 8000}]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
          podSelector:
            matchLabels: {k8s-app: kube-dns}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: postgres}
      ports: [{port: 5432}]
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: weaviate}
      ports: [{port: 8080}, {port: 50051}]
    # The identity provider and the LLMs. This range is reserved for examples and reaches nothing.
    - to:
        - ipBlock: {cidr: 203.0.113.0/24}
      ports: [{port: 443}]
