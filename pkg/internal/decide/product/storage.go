package product

func storage() []Product {
	return []Product{{
		Name:        "Longhorn",
		matches:     named("longhorn-manager-*-lock", "longhorn-manager-lock"),
		OnDemand:    true,
		Untouchable: "Longhorn takes this lock to upgrade and to set up its webhooks, and must not be interrupted",
		Instead:     "restart the longhorn-manager pod that holds it",
	}}
}
