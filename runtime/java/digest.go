package java

import (
	"crypto"
	_ "crypto/md5" // each of these registers its algorithms
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha3"
	_ "crypto/sha512"
	"fmt"
	"strings"
)

// hashes print under the names that Java gives them.
var hashes = []crypto.Hash{
	crypto.MD5, crypto.SHA1, crypto.SHA224, crypto.SHA256, crypto.SHA384, crypto.SHA512, crypto.SHA512_224,
	crypto.SHA512_256, crypto.SHA3_224, crypto.SHA3_256, crypto.SHA3_384, crypto.SHA3_512,
}

// Digest is MessageDigest.getInstance.
func Digest(name string) (crypto.Hash, error) {
	for _, h := range hashes {
		if strings.EqualFold(name, h.String()) || strings.EqualFold(name, strings.Replace(h.String(), "SHA-", "SHA", 1)) ||
			h == crypto.SHA1 && strings.EqualFold(name, "SHA") {
			return h, nil
		}
	}
	return 0, fmt.Errorf("the algorithm must be one of %v, not %s", hashes, Excerpt(name))
}
