numaflow.numaproj.io/Pipeline:
  - Healthy: {status: {phase: Running, conditions: [Deployed=True]}}
  - Degraded: {status: {phase: Running, conditions: [VerticesHealthy=False]}}
numaplane.numaproj.io/PipelineRollout:
  - Healthy: {status: {phase: Deployed, conditions: [PipelinePausingOrPaused=False]}}
  - Progressing: {status: {phase: Deployed, conditions: [ChildResourcesHealthy=False/Progressing]}}
