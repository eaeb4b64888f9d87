package lock

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// FormatFlink is fabric8's annotation on one of Apache Flink's
// high-availability ConfigMaps. The holder is a random UUID; the data has its
// address.
const FormatFlink Format = "flink"

const (
	flinkLeaderPrefix = "org.apache.flink.k8s.leader."
	// flinkAddressKey is used by releases that keep a ConfigMap per component.
	flinkAddressKey = "address"
)

func flinkFormat() format {
	f := fabric8Dialect().format(FormatFlink, isFabric8)
	decode := f.decode
	f.decode = func(obj Object) []Lock {
		if !isFlinkLock(obj) {
			return nil
		}
		locks := decode(obj)
		if len(locks) > 0 {
			locks[0].HolderHost = flinkHost(dataOf(obj))
		}
		return locks
	}
	f.needsData = isFlinkLock
	f.dataPrefixes = []string{flinkLeaderPrefix, flinkAddressKey}
	return f
}

func isFlinkLock(obj Object) bool {
	_, locked := obj.GetAnnotations()[leaderAnnotation]
	return locked && obj.GetLabels()["type"] == "flink-native-kubernetes"
}

// flinkHost returns the host in the leader's addresses, each stored as
// "SESSION,URL". The REST server's comes last: it may name a Service.
func flinkHost(data map[string]string) string {
	var restHost string
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if key != flinkAddressKey && !strings.HasPrefix(key, flinkLeaderPrefix) {
			continue
		}
		value := data[key]
		address, err := url.Parse(value[strings.IndexByte(value, ',')+1:])
		switch {
		case err != nil || address.Hostname() == "":
		case strings.HasPrefix(address.Scheme, "http"):
			restHost = address.Hostname()
		default:
			return address.Hostname()
		}
	}
	return restHost
}
