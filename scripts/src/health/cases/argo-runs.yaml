argoproj.io/Workflow:
  - Progressing: {}
  - Progressing: {status: {phase: Running}}
  - Healthy: {status: {phase: Succeeded}}
  - Degraded: {status: {phase: Error}}
argoproj.io/AnalysisRun:
  - Healthy: {status: {phase: Successful}}
  - Unknown: {status: {phase: Inconclusive}}
