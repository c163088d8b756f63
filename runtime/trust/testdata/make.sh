#!/bin/sh
# Makes the fixtures with the tools that users make theirs with. The keys guard nothing.
set -eu
cd "$(dirname "$0")"
rm -f ./*.pem ./*.der ./*.p12 ./*.jks
new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 36500"
$new -subj /CN=authority -keyout ca-key.pem -out ca.pem
$new -subj /CN=leaf -CA ca.pem -CAkey ca-key.pem -keyout key.pem -out leaf.pem
rm ca-key.pem
openssl x509 -in ca.pem -outform der -out ca.der

export="openssl pkcs12 -export -inkey key.pem -in leaf.pem -certfile ca.pem -name leaf"
$export -passout pass:secret -out key-aes.p12
$export -passout pass:secret -legacy -out key-rc2.p12
$export -passout pass: -out key-empty.p12
openssl pkcs12 -export -nokeys -in ca.pem -passout pass:secret -out unmarked.p12
openssl pkcs12 -export -nokeys -in ca.pem -certfile leaf.pem -legacy -passout pass: -out unmarked-rc2.p12
openssl pkcs8 -topk8 -in key.pem -passout pass:secret -out key-aes.pem
openssl pkcs8 -topk8 -in key.pem -v2 des3 -passout pass:secret -out key-des.pem
openssl ec -in key.pem -aes128 -passout pass:secret -out key-traditional.pem

import="keytool -importcert -noprompt -alias ca -file ca.pem -storepass secret"
$import -storetype JKS -keystore trust.jks
$import -storetype PKCS12 -keystore trust-aes.p12
$import -storetype PKCS12 -keystore trust-rc2.p12 -J-Dkeystore.pkcs12.legacy
convert="keytool -importkeystore -srckeystore key-aes.p12 -srcstorepass secret -srcalias leaf"
$convert -deststoretype JKS -destkeystore key.jks -deststorepass secret -destkeypass another
$convert -deststoretype PKCS12 -destkeystore key-and-trust.p12 -deststorepass secret
$import -keystore key-and-trust.p12
