//go:build !linux && !darwin

package elect

import (
	"errors"
	"os"
)

func flock(*os.File) (id string, err error) {
	return "", errors.New("it needs Linux or macOS")
}
