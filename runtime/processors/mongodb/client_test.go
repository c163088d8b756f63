package mongodb_test

import (
	"testing"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/componenttest"
	"millrace.dev/millrace/runtime/processors/mongodb"
)

func TestTLSVerificationCannotBeTurnedOff(t *testing.T) {
	for options, refused := range map[string]bool{"tls=true": false, "tlsInsecure=false": false, "tls=true&tlsInsecure=true": true, "SSLINSECURE=1": true} {
		problems := componenttest.Problems(mongodb.ClientService, map[string]string{"Mongo URI": "mongodb://localhost/?" + options})
		if (len(problems) == 1 && problems[0].Code == component.UnsupportedSetting) != refused {
			t.Errorf("%s gives %v", options, problems)
		}
	}
}
