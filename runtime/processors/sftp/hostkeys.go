package sftp

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// checkHost makes config refuse any server but the one that is known at address.
func (p *pool) checkHost(ctx context.Context, config *ssh.ClientConfig, address string) (err error) {
	var kinds []string
	if p.knownHosts != "" {
		if config.HostKeyCallback, err = knownhosts.New(p.knownHosts); err != nil {
			return fmt.Errorf("reading the Host Key File: %w", err)
		}
		kinds = kindsOnFile(config.HostKeyCallback, address)
	} else {
		known, err := p.met.Recall(ctx, address)
		if err != nil {
			return err
		}
		if kind, _, met := strings.Cut(known, " "); met {
			kinds = []string{kind}
		}
		config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
			// A certificate is renewed, while its key stays.
			if certificate, ok := key.(*ssh.Certificate); ok {
				key = certificate.Key
			}
			// This also runs when a connection renews its secrets, long after ctx.
			return p.met.Admit(context.WithoutCancel(ctx), address, key.Type()+" "+ssh.FingerprintSHA256(key))
		}
	}
	if config.HostKeyAlgorithms == nil && (p.knownHosts != "" || kinds != nil) {
		config.HostKeyAlgorithms = preferring(kinds)
	}
	return nil
}

// kindsOnFile returns the types of the keys that a known_hosts file has for a server.
func kindsOnFile(check ssh.HostKeyCallback, address string) (kinds []string) {
	blank, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize)) // Its size is right.
	if mismatch, ok := errors.AsType[*knownhosts.KeyError](check(address, &net.TCPAddr{}, blank)); ok {
		for _, known := range mismatch.Want {
			kinds = append(kinds, known.Key.Type())
		}
	}
	return kinds
}

// preferring puts first the algorithms of some types of key. A server has
// several keys, and would otherwise show one that is not known.
func preferring(kinds []string) (algorithms []string) {
	for _, kind := range kinds {
		if kind == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		algorithms = append(algorithms, kind)
	}
	return append(algorithms, ssh.SupportedAlgorithms().HostKeys...)
}
