global:
  scrape_interval: 15s
rule_files:
  - monitoring/alerts.yml
scrape_configs:
  - job_name: ragward
    static_configs:
      - targets: ["gateway:8000"]
