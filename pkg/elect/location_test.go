package elect

import "testing"

func TestLocate(t *testing.T) {
	for _, tc := range []struct {
		name, variable, want string
		fails                bool
	}{
		{name: "outside a cluster", variable: "UNRELATED", fails: true},
		{name: "namespace given", variable: "POD_NAMESPACE", want: "shop"},
		{name: "in a pod without a token", variable: "KUBERNETES_SERVICE_HOST", fails: true},
		{name: "only the pod's name given", variable: "POD_NAME", fails: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			for _, variable := range []string{"POD_NAME", "POD_NAMESPACE", "KUBERNETES_SERVICE_HOST"} {
				t.Setenv(variable, "")
			}
			t.Setenv(tc.variable, "shop")
			got, err := locate(t.TempDir()+"/namespace", "", "")
			if (err != nil) != tc.fails || got.namespace != tc.want || err == nil && got.pod == "" {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}
