package snapshot

import "slices"

// Scope is a resource in one namespace, or in all if Namespace is empty.
type Scope struct {
	Resource  Resource
	Namespace string
}

// Gap is something that could not be read.
type Gap struct {
	Scope
	// Reason is short, such as "forbidden".
	Reason string
}

// Coverage tells "there is none" from "it was not read". The absence of an
// object means something only in a scope that is covered.
type Coverage struct {
	// Covered has the scopes in which every object that bears on the elections
	// asked about was read.
	Covered map[Scope]bool
	Gaps    []Gap
}

// Cover records that a scope was read.
func (c *Coverage) Cover(r Resource, namespace string) {
	if c.Covered == nil {
		c.Covered = map[Scope]bool{}
	}
	c.Covered[Scope{r, namespace}] = true
}

// Miss records that a scope, or a part of it, could not be read.
func (c *Coverage) Miss(r Resource, namespace, reason string) {
	scope := Scope{r, namespace}
	if !slices.ContainsFunc(c.Gaps, func(g Gap) bool { return g.Scope == scope }) {
		c.Gaps = append(c.Gaps, Gap{scope, reason})
	}
}

// Covers reports whether r was read in namespace, or in all if that is empty.
func (c *Coverage) Covers(r Resource, namespace string) bool {
	scope := Scope{r, namespace}
	return (c.Covered[scope] || c.Covered[Scope{Resource: r}]) &&
		!slices.ContainsFunc(c.Gaps, func(g Gap) bool { return g.Scope == scope })
}
