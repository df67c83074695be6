scrape_configs:
  - job_name: orrery
    scrape_interval: 5s
    static_configs:
      - targets: ["orrery:7777"]
