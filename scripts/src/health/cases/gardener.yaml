core.gardener.cloud/Shoot:
  - Healthy: {metadata: {labels: {shoot.gardener.cloud/status: healthy}}}
  - Degraded: {metadata: {labels: {shoot.gardener.cloud/status: unhealthy}}}
