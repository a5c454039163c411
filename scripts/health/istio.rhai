// kinds: install.istio.io/IstioOperator

// Early operators wrote the number of the state rather than its name.
switch obj.status.status ?? "RECONCILING" {
    "HEALTHY" | 3 => healthy(obj.status.message),
    "ERROR" | 4 => degraded(obj.status.message ?? "A component failed to install"),
    "NONE" | 0 => unknown("No component is installed"),
    _ => progressing(obj.status.message ?? "Components are being installed"),
}
