operators.coreos.com/Subscription:
  - Healthy: {status: {state: AtLatestKnown}}
  - Progressing: {status: {state: UpgradePending, conditions: [InstallPlanPending=True/Installing]}}
  - Healthy: {status: {state: UpgradePending, installedCSV: a.v1, conditions: [InstallPlanPending=True/RequiresApproval]}}
  - Degraded: {status: {conditions: [ResolutionFailed=True]}}
