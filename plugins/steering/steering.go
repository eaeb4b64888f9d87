// Package steering builds policy.yaml into the plugin, for those who have only that.
package steering

import _ "embed" // for go:embed

//go:embed policy.yaml
var policy string

// Policy returns the YAML of the admission policy and its binding.
func Policy() string { return policy }
