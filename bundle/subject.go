package bundle

import (
	"crypto/x509"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A subject is compared as the set of its attributes, since tools print them
// in opposite orders and with or without spaces.

var attributeOIDs = map[string]string{
	"CN": "2.5.4.3", "SERIALNUMBER": "2.5.4.5", "C": "2.5.4.6", "L": "2.5.4.7", "ST": "2.5.4.8",
	"STREET": "2.5.4.9", "O": "2.5.4.10", "OU": "2.5.4.11", "POSTALCODE": "2.5.4.17",
	"UID": "0.9.2342.19200300.100.1.1", "DC": "0.9.2342.19200300.100.1.25", "EMAILADDRESS": "1.2.840.113549.1.9.1",
}

var (
	// An attribute runs to the next comma or plus that is neither escaped nor quoted.
	attributePattern = regexp.MustCompile(`([^,+=]+)= *((?:\\.|"[^"]*"|[^,+\\])*?) *(?:[,+]|$)`)
	escapePattern    = regexp.MustCompile(`\\(?:[0-9A-Fa-f]{2}|.)|"`)
)

// ParseSubject reads a distinguished name, such as `CN=nifi, O=Acme\, Inc.`,
// and returns a text that is the same for all its spellings.
func ParseSubject(text string) string {
	var attributes []string
	for _, attribute := range attributePattern.FindAllStringSubmatch(text, -1) {
		name, value := strings.ToUpper(strings.TrimSpace(attribute[1])), attribute[2]
		if oid, known := attributeOIDs[name]; known {
			name = oid
		}
		attributes = append(attributes, name+"="+strconv.Quote(escapePattern.ReplaceAllStringFunc(value, unescape)))
	}
	return joinSorted(attributes)
}

func unescape(escape string) string {
	if b, err := strconv.ParseUint(escape[1:], 16, 8); err == nil && len(escape) == len(`\C3`) {
		return string([]byte{byte(b)})
	}
	return escape[1:]
}

// SubjectOf returns what ParseSubject does for the certificate's subject.
func SubjectOf(certificate *x509.Certificate) string {
	var attributes []string
	for _, attribute := range certificate.Subject.Names {
		attributes = append(attributes, attribute.Type.String()+"="+strconv.Quote(fmt.Sprint(attribute.Value)))
	}
	return joinSorted(attributes)
}

func joinSorted(attributes []string) string {
	slices.Sort(attributes)
	return strings.Join(attributes, ",")
}
