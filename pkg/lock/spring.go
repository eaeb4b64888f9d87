package lock

// FormatSpring is the classic election of Spring Cloud Kubernetes: a ConfigMap
// with a data key for each role. A holder leads while its pod is ready.
const FormatSpring Format = "spring"

const springHolderPrefix = "leader.id."

func springFormat() format {
	return format{
		name: FormatSpring,
		decode: func(obj Object) []Lock {
			if !mayBeSpring(obj) {
				return nil
			}
			return decodeRoles(obj, springHolderPrefix)
		},
		encode: func(obj Object, was Lock, to Record) error {
			dataOf(obj)[springHolderPrefix+was.Role] = to.Holder
			return nil
		},
		writable:     holderField,
		tiedToPod:    true,
		needsData:    mayBeSpring,
		dataPrefixes: []string{springHolderPrefix},
	}
}

// mayBeSpring also goes by the name: Spring labels only a ConfigMap that it
// creates itself.
func mayBeSpring(obj Object) bool {
	return obj.GetLabels()["provider"] == "spring-cloud-kubernetes" || obj.GetName() == rolesName
}
