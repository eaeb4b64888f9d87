package dump

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// This file reads what kubectl prints for people about Leases. It goes by words,
// not by columns, since chat programs change the spacing.

var (
	tableHeading    = regexp.MustCompile(`^\s*(EVENT\s+)?(NAMESPACE|NAME|LAST)\s+[A-Z]{2}`)
	describeHeading = regexp.MustCompile(`^\s*Name:\s+[\w.-]+\s*$`)
	describeField   = regexp.MustCompile(`^\s*([A-Z][A-Za-z ]*):\s*(.*?)\s*$`)
	labelPair       = regexp.MustCompile(`^\s*([\w./-]+)=([\w.-]*)\s*$`)
	ageCell         = regexp.MustCompile(`^((\d+[ydhms])+|<unknown>|<invalid>)($|[^\w-])`)
	nameCell        = regexp.MustCompile(`^[a-z0-9][a-z0-9./:-]*$`)
	gapAfterCell    = regexp.MustCompile(`^\s*\S+(\t|\s\s)`)
)

// table is the heading of kubectl get.
type table struct {
	columns []string
	// holder is the index of that column, or 0 if the table is not of Leases.
	holder int
	// aligned is set if the gaps between the columns were kept.
	aligned bool
}

func tableOf(heading string) table {
	t := table{columns: strings.Fields(heading), aligned: gapAfterCell.MatchString(heading)}
	if name := slices.Index(t.columns, "NAME"); slices.Index(t.columns, "HOLDER") == name+1 {
		t.holder = name + 1
	}
	return t
}

// row returns the Lease in a line, if it is a row and not a sentence. A remark may
// follow the row.
func (t table) row(line string) (lease *coordinationv1.Lease, deleted bool) {
	columns, cells, holder := t.columns, strings.Fields(line), t.holder
	if len(cells) <= holder || t.aligned && !gapAfterCell.MatchString(line) || !nameCell.MatchString(cells[holder-1]) {
		return nil, false
	}
	age := holder + slices.IndexFunc(cells[holder:], ageCell.MatchString) // A holder is any number of words.
	if age < holder {
		return nil, false
	}
	name, identity := cells[holder-1], strings.Join(cells[holder:age], " ")
	if more := len(cells)-age > len(columns)-holder-1; more && !t.aligned && !strings.ContainsAny(identity, "-_.") {
		return nil, false // Such as "stuck for 5m now".
	}
	lease = &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: &identity}}
	lease.Name = name[strings.LastIndexByte(name, '/')+1:]
	if i := slices.Index(columns[:holder], "NAMESPACE"); i >= 0 {
		lease.Namespace = cells[i]
	}
	if strings.HasPrefix(lease.Name, "apiserver-") && strings.HasPrefix(identity, lease.Name+"_") {
		lease.Labels = map[string]string{"apiserver.kubernetes.io/identity": "kube-apiserver"}
	}
	return lease, columns[0] == "EVENT" && cells[0] == "DELETED"
}

// row keeps a Lease of a table, unless the files have the whole object.
func (s *source) row(lease *coordinationv1.Lease, deleted bool) {
	s.objects++
	s.relevant = true
	s.snap.Unlabelled = true
	s.place(snapshot.Leases, lease, &s.loose)
	key := snapshot.LockKey{Kind: lock.Lease, Key: snapshot.KeyOf(lease)}
	if _, whole := s.versions[objectKey{snapshot.Leases, key.Key}]; whole {
		return
	}
	if deleted {
		delete(s.snap.Locks, key)
		return
	}
	// With a count, only its name can make a Lease a heartbeat. A table has none.
	lease.Spec.LeaseTransitions = new(int32)
	locks := lock.Decode(lease)
	lease.Spec.LeaseTransitions, locks[0].Counted = nil, false
	s.snap.Locks[key] = snapshot.Reading{Locks: locks, WhyInexact: snapshot.FromTable}
}

// describedLease turns the output of kubectl describe into JSON, if it is of a
// Lease. Values stay text, so that a damaged one is reported as in any dump.
func describedLease(lines []string) (text []byte, isLease bool) {
	fields, labels := map[string]string{}, map[string]string{}
	var owners []metav1.OwnerReference
	for _, line := range lines {
		if match := describeField.FindStringSubmatch(line); match != nil {
			if _, known := fields[match[1]]; !known {
				fields[match[1]] = match[2]
			} else if match[1] == "Kind" {
				owners = append(owners, metav1.OwnerReference{Kind: match[2]})
			}
			if line = ""; match[1] == "Labels" {
				line = match[2]
			}
		}
		if match := labelPair.FindStringSubmatch(line); match != nil {
			labels[match[1]] = match[2]
		}
	}
	// pick returns fields by their names in JSON: "Renew Time" is renewTime.
	pick := func(names ...string) map[string]json.RawMessage {
		object := map[string]json.RawMessage{}
		for _, name := range names {
			value, found := fields[name]
			key := strings.ToLower(name[:1]) + strings.ReplaceAll(name[1:], " ", "")
			if n, err := strconv.Atoi(value); err == nil && strings.HasPrefix(name, "Lease ") {
				object[key] = toJSON(n)
			} else if found && value != "<nil>" {
				object[key] = toJSON(value)
			}
		}
		return object
	}
	metadata := pick("Name", "Namespace", "Creation Timestamp", "Resource Version")
	metadata["labels"], metadata["ownerReferences"] = toJSON(labels), toJSON(owners)
	spec := pick("Holder Identity", "Lease Duration Seconds", "Lease Transitions", "Acquire Time", "Renew Time", "Strategy", "Preferred Holder")
	lease := map[string]json.RawMessage{"apiVersion": toJSON(fields["API Version"]), "kind": toJSON("Lease"), "metadata": toJSON(metadata), "spec": toJSON(spec)}
	_, hasSpec := fields["Spec"] // Without it, the text is cut short.
	return toJSON(lease), fields["Kind"] == "Lease" && hasSpec
}

// toJSON is for values that cannot fail to be encoded.
func toJSON[T any](value T) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}
