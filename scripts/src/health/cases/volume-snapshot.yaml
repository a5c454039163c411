snapshot.storage.k8s.io/VolumeSnapshot:
  - Healthy: {status: {readyToUse: true}}
  - Progressing: {status: {readyToUse: false}}
  - Degraded: {status: {readyToUse: false, error: {message: no driver}}}
