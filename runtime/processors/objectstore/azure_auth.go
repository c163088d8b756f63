package objectstore

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// azureAuthorizer returns what signs an account's requests: with its key, a
// shared access signature, a client secret or the pod's workload identity.
func azureAuthorizer(get func(string) string, account string, client *http.Client) (func(*http.Request) error, error) {
	kind := strings.ToLower(get("fs.azure.account.auth.type"))
	if text := get("fs.azure.account.key"); text != "" && (kind == "" || kind == "sharedkey") {
		key, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return nil, errors.New("fs.azure.account.key is not in Base64")
		}
		return func(r *http.Request) error {
			mac := hmac.New(sha256.New, key)
			mac.Write([]byte(azureSignedText(r, account)))
			r.Header.Set("Authorization", "SharedKey "+account+":"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
			return nil
		}, nil
	}
	if token := strings.TrimPrefix(get("fs.azure.sas.fixed.token"), "?"); token != "" && kind != "oauth" {
		return func(r *http.Request) error {
			r.URL.RawQuery = strings.TrimPrefix(r.URL.RawQuery+"&"+token, "&")
			return nil
		}, nil
	}

	const oauth = "fs.azure.account.oauth2."
	authority := cmp.Or(get(oauth+"msi.authority"), os.Getenv("AZURE_AUTHORITY_HOST"), "https://login.microsoftonline.com")
	tenant := cmp.Or(get(oauth+"msi.tenant"), os.Getenv("AZURE_TENANT_ID"))
	source := entraSource{client: client, config: clientcredentials.Config{
		ClientID: cmp.Or(get(oauth+"client.id"), os.Getenv("AZURE_CLIENT_ID")), ClientSecret: get(oauth + "client.secret"),
		TokenURL:  cmp.Or(get(oauth+"client.endpoint"), strings.TrimSuffix(authority, "/")+"/"+tenant+"/oauth2/v2.0/token"),
		AuthStyle: oauth2.AuthStyleInParams,
	}}
	if source.config.ClientSecret == "" {
		if source.tokenFile = cmp.Or(get(oauth+"token.file"), os.Getenv("AZURE_FEDERATED_TOKEN_FILE")); source.tokenFile == "" {
			return nil, errors.New("there are no credentials; give the pod a workload identity, or set fs.azure.account.key")
		}
	}
	tokens := oauth2.ReuseTokenSource(nil, source)
	return func(r *http.Request) error {
		token, err := tokens.Token()
		if err == nil {
			token.SetAuthHeader(r)
		}
		return err
	}, nil
}

// An entraSource gets tokens from Microsoft Entra ID.
type entraSource struct {
	config clientcredentials.Config
	client *http.Client
	// tokenFile holds the pod's own token, which the kubelet keeps renewing.
	tokenFile string
}

func (s entraSource) Token() (*oauth2.Token, error) {
	s.config.EndpointParams = url.Values{"resource": {"https://storage.azure.com/"}}
	if strings.Contains(s.config.TokenURL, "/v2.0/") {
		s.config.EndpointParams = url.Values{"scope": {"https://storage.azure.com/.default"}}
	}
	if s.tokenFile != "" {
		assertion, err := os.ReadFile(s.tokenFile)
		if err != nil {
			return nil, err
		}
		s.config.EndpointParams.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		s.config.EndpointParams.Set("client_assertion", strings.TrimSpace(string(assertion)))
	}
	return s.config.Token(context.WithValue(context.Background(), oauth2.HTTPClient, s.client))
}

// azureSignedText returns what Shared Key authorization signs of a request.
func azureSignedText(r *http.Request, account string) string {
	var text strings.Builder
	length := ""
	if r.ContentLength > 0 {
		length = strconv.FormatInt(r.ContentLength, 10)
	}
	// The empty lines are standard headers that are never sent.
	fmt.Fprintf(&text, "%s\n\n\n%s\n%s\n\n\n\n\n%s\n\n\n", r.Method, length, r.Header.Get("Content-MD5"), r.Header.Get("If-None-Match"))
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if strings.HasPrefix(name, "X-Ms-") {
			fmt.Fprintf(&text, "%s:%s\n", strings.ToLower(name), r.Header.Get(name))
		}
	}
	text.WriteString("/" + account + r.URL.EscapedPath())
	query := r.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		fmt.Fprintf(&text, "\n%s:%s", name, query.Get(name))
	}
	return text.String()
}
