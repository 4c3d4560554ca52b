apiVersion: 1
providers:
  - name: Ragward
    type: file
    options:
      path: /etc/grafana/monitoring
