package product

import (
	"os"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// fixture is a case in testdata/products.yaml.
type fixture struct {
	Want string
	// Lock is NAMESPACE/NAME. Without it the case is about a container.
	Lock, Holder, Manager, Purpose string
	Format                         lock.Format
	Operation                      metav1.ManagedFieldsOperationType
	Owners                         []metav1.OwnerReference
	Container, Image, Version      string
	NodeLabels                     []string
}

func (f fixture) lock() (lock.Lock, Holder) {
	namespace, name, _ := strings.Cut(f.Lock, "/")
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, OwnerReferences: f.Owners}}
	lease.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: f.Manager, Operation: f.Operation}}
	return lock.Lock{Object: lease, Format: f.Format, Purpose: f.Purpose, Manager: f.Manager, Record: lock.Record{Holder: f.Holder}},
		Holder{Images: strings.Fields(f.Image), Version: f.Version, NodeLabels: f.NodeLabels}
}

func TestEachProductIsRecognised(t *testing.T) {
	text, err := os.ReadFile("testdata/products.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var fixtures []fixture
	if err := yaml.UnmarshalStrict(text, &fixtures); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{"heartbeat": true} // It takes the name of its purpose.
	for _, f := range fixtures {
		got := InContainer(f.Container, f.Image)
		if f.Lock != "" {
			got = OfHolder(f.lock())
		}
		if seen[got.Name] = true; got.Name != f.Want {
			t.Errorf("%+v: got %q", f, got.Name)
		}
	}
	for _, p := range table {
		if !seen[p.Name] {
			t.Errorf("%s has no fixture", p.Name)
		}
		if p.EnableFlag != "" && SettingOf(p.EnableFlag) != Enabled {
			t.Errorf("SettingOf does not know --%s, the flag of %s", p.EnableFlag, p.Name)
		}
	}
}

func TestEveryConditionOfAMatchMustFit(t *testing.T) {
	m := match{
		format: lock.FormatLease, namespace: "db", names: []string{"x", "pg-*-lock"}, images: []string{"org/pg"}, versions: []string{"+k3s"},
		owner: schema.GroupKind{Group: "db.example.com", Kind: "Cluster"},
	}
	for name, edit := range map[string]func(*fixture){
		"":          func(*fixture) {},
		"format":    func(f *fixture) { f.Format = lock.FormatPython },
		"namespace": func(f *fixture) { f.Lock = "shop/x" },
		"name":      func(f *fixture) { f.Lock = "db/pg-lock" },
		"image":     func(f *fixture) { f.Image = "registry.example.net/other-org/pg:17" },
		"version":   func(f *fixture) { f.Version = "v1.33.1" },
		"owner":     func(f *fixture) { f.Owners[0].APIVersion = "cluster.x-k8s.io/v1" },
	} {
		f := fixture{
			Lock: "db/pg-1-lock", Format: lock.FormatLease, Image: "registry.example.net:5000/org/pg:17", Version: "v1.33.1+k3s1",
			Owners: []metav1.OwnerReference{{APIVersion: "db.example.com/v1", Kind: "Cluster"}},
		}
		edit(&f)
		if l, h := f.lock(); m.fits(&l, l.Object.GetName(), &h) != (name == "") {
			t.Errorf("wrong answer after a change of %q", name)
		}
	}
}
