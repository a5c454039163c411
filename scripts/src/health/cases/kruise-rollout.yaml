rollouts.kruise.io/Rollout:
  - Healthy: {status: {phase: Healthy}}
  - Suspended: {status: {phase: Progressing, canaryStatus: {currentStepState: StepPaused}}}
  - Degraded: {status: {phase: Disabled}}
