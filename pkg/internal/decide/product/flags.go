package product

// Setting is what a command-line flag sets.
type Setting int

// The settings that flags are known to make.
const (
	NoSetting Setting = iota
	Enabled
	Disabled
	LockName
	LockNamespace
	LockKind
	LeaseDuration
	RenewDeadline
	RetryPeriod
	// Driver is the name of a CSI driver. It is no sign of an election.
	Driver
	// Kubeconfig says that the elector may use other credentials, or another
	// cluster, than its pod's.
	Kubeconfig
)

// SettingOf takes a flag's name without its dashes. It goes by exact names, never
// by a pattern, so that a flag such as --leader-election-token is not kept.
//
// A few are one product's own: enable-ha is Reloader's, disable-ha Knative's, election-id and
// election-ttl ingress-nginx's, and election and election-namespace the leader-elector sidecar's.
func SettingOf(flag string) Setting {
	switch flag {
	case "leader-elect", "leader-election", "enable-leader-election", "enable-leader-elect", "leader-election-enabled", "enable-ha":
		return Enabled
	case "disable-leader-election", "disable-ha":
		return Disabled
	case "leader-election-id", "leader-elect-id", "leader-elect-resource-name", "leader-election-name",
		"leader-election-resource-name", "leader-election-lock-name", "leader-election-lease-name", "lease-lock-name", "lock-object-name",
		"election-id", "election":
		return LockName
	case "leader-election-namespace", "leader-elect-namespace", "leader-elect-resource-namespace",
		"leader-election-resource-namespace", "leader-election-lock-namespace", "lease-lock-namespace", "lock-object-namespace",
		"election-namespace":
		return LockNamespace
	case "leader-elect-resource-lock", "leader-election-resource-lock", "leader-election-type":
		return LockKind
	case "leader-elect-lease-duration", "leader-election-lease-duration", "election-ttl":
		return LeaseDuration
	case "leader-elect-renew-deadline", "leader-election-renew-deadline":
		return RenewDeadline
	case "leader-elect-retry-period", "leader-election-retry-period":
		return RetryPeriod
	case "drivername", "driver-name", "csi-driver-name":
		return Driver
	case "kubeconfig":
		return Kubeconfig
	}
	return NoSetting
}
