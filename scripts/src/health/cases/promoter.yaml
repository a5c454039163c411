promoter.argoproj.io/ChangeTransferPolicy:
  - Healthy: {status: {conditions: [Ready=True], active: {dry: {sha: a}}, proposed: {dry: {sha: a}}}}
  - Progressing: {status: {conditions: [Ready=True], active: {dry: {sha: a}}, proposed: {dry: {sha: b}}}}
promoter.argoproj.io/TimedCommitStatus:
  - Degraded: {status: {conditions: [Ready=True], environments: [{phase: failure}]}}
