package suggest

import "testing"

func TestHint(t *testing.T) {
	candidates := []string{"GetFile", "PutFile", "InvokeHTTP", "b"}
	for name, want := range map[string]string{
		"PutFlie":    `; did you mean "PutFile"?`,
		"invokehttp": `; did you mean "InvokeHTTP"?`,
		"GetFiles":   `; did you mean "GetFile"?`,
		"PutIceberg": "",
		"a":          "",
		"":           "",
	} {
		if got := Hint(name, candidates); got != want {
			t.Errorf("Hint(%q) = %q, want %q", name, got, want)
		}
	}
}
