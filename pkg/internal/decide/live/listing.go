package live

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Deleted is the state in the last row of an election whose locks were deleted.
const Deleted election.State = "Deleted"

// Row is an election, and the pods by which it was judged.
type Row struct {
	Election *election.Election
	Pods     *election.PodIndex
}

// Listing decides which rows ls -w prints. It has the elections that are shown.
type Listing map[snapshot.Key]Row

// Rows returns those for some changes. traced has their elections, but for the deleted
// ones. An election that no longer passes keep gets one more row, which shows why.
func (shown Listing) Rows(changes []history.Change, traced *election.Answer, keep func(*election.Election) bool) (rows []Row) {
	for _, c := range changes {
		if row, was := shown[c.Election]; was && c.Type == history.Deleted {
			gone := *row.Election
			gone.State = Deleted
			rows = append(rows, Row{Election: &gone, Pods: row.Pods})
			delete(shown, c.Election)
		}
	}
	for _, e := range traced.Elections {
		row := Row{Election: e, Pods: traced.PodIndex}
		if _, was := shown[e.Key]; keep(e) {
			rows, shown[e.Key] = append(rows, row), row
		} else if was {
			rows = append(rows, row)
			delete(shown, e.Key)
		}
	}
	return rows
}
