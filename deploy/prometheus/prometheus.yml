global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: siftline
    static_configs:
      - targets: ["worker-1:8781", "worker-2:8782", "serve:8783"]
