package cli

import (
	"fmt"
	"strings"
)

// assignments reads the values of a repeated NAME=VALUE flag. Later ones win.
func assignments(flag string, values []string) (map[string]string, error) {
	assigned := make(map[string]string, len(values))
	for _, assignment := range values {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok {
			// What was given may be a password with its name left out, so it is not quoted.
			return nil, fmt.Errorf(`%s takes NAME=VALUE, as in %[1]s "Batch Size=500"`, flag)
		}
		assigned[name] = value
	}
	return assigned, nil
}
