gateway.solo.io/VirtualService:
  - Healthy: {status: {statuses: {gloo-system: {state: Accepted}}}}
  - Degraded: {status: {statuses: {a: {state: Accepted}, b: {state: Warning}}}}
  - Degraded: {status: {state: 2}}
