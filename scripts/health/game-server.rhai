// kinds: game.kruise.io/GameServer

let status = obj.status;
let fault = (obj.conditions() + (status.podStatus?.conditions ?? [])).find(|c| c.status == "False");
if status.currentState in ["Crash", "NotReady"] || (status.currentState == "Ready" && fault != ()) {
    degraded(fault ?? status.currentState)
} else if status.currentState == "Ready" {
    healthy()
} else {
    progressing(status.currentState ?? waiting())
}
