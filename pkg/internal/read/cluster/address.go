package cluster

import "regexp"

// secretParts matches the user and password of a URL, its query and its fragment.
var secretParts = regexp.MustCompile(`(?s)^(\w+://)?[^/?#]*@|[?#].*`)

// Address returns a server's URL without the parts that may hold credentials.
func Address(server string) string { return secretParts.ReplaceAllString(server, "$1") }
