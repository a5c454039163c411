game.kruise.io/GameServer:
  - Healthy: {status: {currentState: Ready}}
  - Degraded: {status: {currentState: Ready, conditions: [NodeNormal=False]}}
  - Progressing: {status: {currentState: Updating}}
