package diagnose

import "fmt"

func unreadableLock() Rule {
	return Rule{Code: UnreadableLock, Severity: Warning, check: checkUnreadableLock, Summary: "A record cannot be decoded"}
}

func checkUnreadableLock(p *pass) {
	for _, e := range p.elections {
		for _, l := range e.Locks {
			if l.Err != nil {
				p.report(Finding{
					Subject:  subjectOf(e),
					Message:  fmt.Sprintf("The record in %s cannot be decoded, so whether anybody leads through it is not known.", l.Key()),
					Evidence: []string{l.Err.Error()},
					Advice:   "Electors that cannot read it cannot take it either. See what it says, and who wrote it, before you change anything:",
					Commands: []string{p.show(l)},
				})
			}
		}
	}
}
