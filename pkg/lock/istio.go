package lock

// FormatIstio is client-go's annotation plus holderKey, the holder's revision.
// A rewrite keeps the key: an istiod of the default revision takes a lock with
// any other key at once. Istio's Leases are FormatLease, with the key, if they
// have one, in an annotation.
const FormatIstio Format = "istio"

const (
	istioKeyField      = "holderKey"
	istioKeyAnnotation = "leader.istio.io/holder-key"
)

func istioFormat() format {
	return clientGoDialect().format(FormatIstio, func(record jsonObject) bool {
		return record.has(istioKeyField)
	})
}
