package snapshot

import "fmt"

// Stall is a request that an API server left waiting although it was up: while /readyz
// said that etcd fails, or for Leases while /readyz did not say. Snapshot files store it.
type Stall struct {
	// Request is a method and a path.
	Request string `json:"request"`
	// Seconds is how long it was seen to wait.
	Seconds   int  `json:"seconds"`
	EtcdFails bool `json:"etcdFails,omitempty"`
	// Readyz is the line of /readyz on etcd, or else why there is none.
	Readyz string `json:"readyz"`
}

// Verdict says what /readyz makes of etcd.
func (s Stall) Verdict() string {
	if s.EtcdFails {
		return fmt.Sprintf("/readyz says that etcd fails: %q", s.Readyz)
	}
	return fmt.Sprintf("/readyz does not say whether etcd works (%s)", s.Readyz)
}
