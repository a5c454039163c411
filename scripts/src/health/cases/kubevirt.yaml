kubevirt.io/VirtualMachine:
  - Healthy: {status: {conditions: [Ready=True]}}
  - Suspended: {status: {printableStatus: Stopped}}
  - Degraded: {status: {printableStatus: ErrorUnschedulable}}
cdi.kubevirt.io/DataVolume:
  - Progressing: {status: {phase: ImportInProgress}}
  - Degraded: {status: {conditions: [Running=False/Error]}}
