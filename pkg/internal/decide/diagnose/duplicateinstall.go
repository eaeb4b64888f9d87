package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
)

var duplicateInstallRule = Rule{
	Code: "duplicate-install", Severity: Info, check: checkDuplicateInstall,
	Summary: "One program leads in several namespaces, with the same lock name",
}

func checkDuplicateInstall(p *pass) {
	for _, elections := range p.installs() {
		first := elections[0].Primary().Who
		// One workload that keeps a lock in each namespace is one installation.
		other := slices.IndexFunc(elections, func(e *election.Election) bool {
			return e.Primary().Who.Pod != first.Pod && (first.Workload.IsZero() || e.Primary().Who.Workload != first.Workload)
		})
		image := product.Repository(election.Elector(first.Pod, elections[0].Primary()).Image)
		if image == "" || other < 0 {
			continue
		}
		p.report(Finding{
			Subject: subjectOf(elections[0]),
			Message: fmt.Sprintf("Pods with the image %s lead in %d namespaces, each with a lock of this name.", image, len(elections)),
			Evidence: lines(elections, func(e *election.Election) string {
				return "in " + e.Namespace + ", " + lockLine(e.Primary())
			}),
			Advice:   "That is fine if each one manages only its own namespace. If they manage the whole cluster, they conflict: uninstall all but one. To compare them:",
			Commands: []string{p.leader("describe", elections[0]), p.leader("describe", elections[other])},
		})
	}
}

// installs groups the elections of one name whose leaders run the same programs: in any
// version, or from the very same images.
func (p *pass) installs() (groups [][]*election.Election) {
	type key struct{ election, sign string }
	groupOf := map[key]int{}
	for e, l := range p.leaders {
		if l.Who.Pod == nil {
			continue
		}
		signs, group := signsOf(l.Who), len(groups)
		for _, s := range signs {
			if known, found := groupOf[key{e.Name, s}]; found {
				group = min(group, known)
			}
		}
		if group == len(groups) {
			groups = append(groups, nil)
		}
		groups[group] = append(groups[group], e)
		for _, s := range signs {
			groupOf[key{e.Name, s}] = group
		}
	}
	return groups
}

// versionInTag is the end of an image's tag, from where it gives a version.
var versionInTag = regexp.MustCompile(`(^|[-_.])(v?\d|sha|git|[0-9a-f]{7}|latest|stable|main|master|dev|edge|nightly).*`)

// signsOf returns a text that is the same for two pods that run the same programs, in any
// version, and another for their digests if each has one. A repository alone does not show
// the program: some hold many, which differ in their tags, or only in their digests.
func signsOf(h election.Holder) []string {
	var programs, digests []string
	for _, c := range h.Pod.Containers {
		if product.IsSidecar(c.Name) {
			continue
		}
		repository := product.Repository(c.Image)
		tag, digest, byDigest := strings.Cut(strings.TrimPrefix(c.Image, repository), "@")
		variant := versionInTag.ReplaceAllString(strings.TrimPrefix(tag, ":"), "")
		if byDigest && tag == "" {
			variant = h.Workload.Name
		}
		programs, digests = append(programs, c.Name+" "+repository+" "+variant), append(digests, digest)
	}
	slices.Sort(programs)
	slices.Sort(digests)
	if slices.Contains(digests, "") {
		return []string{strings.Join(programs, " ")}
	}
	return []string{strings.Join(programs, " "), strings.Join(digests, " ")}
}
