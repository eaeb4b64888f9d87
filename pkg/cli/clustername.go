package cli

import (
	"cmp"
	"fmt"
)

// contextName returns the context of --context, or else the current one; "" if there
// is none.
func (e *environment) contextName() string {
	raw, _ := e.config.ToRawKubeConfigLoader().RawConfig() // connect has reported any error.
	return cmp.Or(*e.config.Context, raw.CurrentContext)
}

// clusterName says in a plan which cluster will be written to.
func (s *scope) clusterName() string {
	if context := s.env.contextName(); context != "" {
		return fmt.Sprintf("context %s, server %s", context, s.client.Server())
	}
	return "server " + s.client.Server()
}
