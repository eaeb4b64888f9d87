package product

import "testing"

func TestParseIdentity(t *testing.T) {
	const id = "0b1f6c1e-52a7-4c0e-9d53-7a1c2e9b4f10"
	for text, want := range map[string]Identity{
		"":                                      {},
		id:                                      {Host: id},
		"cart-0":                                {Host: "cart-0"},
		"_a":                                    {Host: "_a"},
		"cart-0_" + id:                          {Host: "cart-0", Separator: "_", Random: id},
		"cart-0-" + id:                          {Host: "cart-0", Separator: "-", Random: id},
		"a_b_c":                                 {Host: "a_b", Separator: "_", Random: "c"},
		"cm-0-external-cert-manager-controller": {Host: "cm-0", Suffix: "-external-cert-manager-controller"},
		"beats-leader-node-1-" + id:             {Prefix: "beats-leader-", Host: "node-1", Separator: "-", Random: id},
	} {
		if got := ParseIdentity(text); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}
