package spec

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// Recipient is where notices go: a webhook's URL, or a command for sh. Either
// may hold a secret, so it is never shown, not even in an error.
type Recipient string

// These recipients are neither a URL nor a command.
const (
	DefaultRecipient Recipient = "" // It stands for the recipient in duly.toml.
	Nobody           Recipient = "none"
)

// maxRecipient is the longest URL or command, in bytes.
const maxRecipient = 8192

var (
	urlScheme   = regexp.MustCompile(`^(?i:https?:|[a-z][a-z\d+.-]*://)`)
	bareURL     = regexp.MustCompile(`^(?:[\w-]+\.){2,}[a-z]{2,}/\S+$`)
	mailAddress = regexp.MustCompile(`^[^\s@/]+@[^\s@/]+$`)
	urlSecrets  = regexp.MustCompile(`://\S+`)
)

// ParseRecipient reads a webhook's URL, a command, or "none".
func ParseRecipient(s string) (Recipient, error) {
	s = strings.TrimSpace(s)
	switch {
	case s == "":
		return "", errors.New("the value is empty; give a command, a webhook's URL, or none")
	case len(s) > maxRecipient:
		return "", fmt.Errorf("the value is longer than the limit of %d bytes; put a long command in a script", maxRecipient)
	case wording.CheckText(s) != nil:
		return "", errors.New("the value is not UTF-8 text")
	case strings.EqualFold(s, string(Nobody)):
		return Nobody, nil
	case mailAddress.MatchString(s):
		return "", errors.New(`duly sends no mail itself; give a command such as 'echo "$DULY_NOTICE_TEXT" | mail -s duly ADDRESS'`)
	case bareURL.MatchString(s):
		return "", errors.New("begin a webhook's URL with https://, or a program's path with ./")
	case !Recipient(s).IsWebhook():
		return Recipient(s), nil
	}
	u, err := url.Parse(s)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(s, " ") {
		return "", errors.New("write a webhook's URL like https://HOST/PATH, without spaces")
	}
	return Recipient(s), nil
}

// IsWebhook reports whether r is a URL.
func (r Recipient) IsWebhook() bool { return urlScheme.MatchString(string(r)) }

// WithoutURLs makes a line of a file fit to be quoted in an error.
func WithoutURLs(line string) string { return urlSecrets.ReplaceAllString(line, "://…") }

// NoticeKind is what a notice is about.
type NoticeKind string

// The kinds of notice.
const (
	NoticeAtRisk NoticeKind = "at_risk"
	NoticeLate   NoticeKind = "late"
	NoticeFailed NoticeKind = "failed"
	NoticeDone   NoticeKind = "done"
	NoticeSite   NoticeKind = "site" // A site needs a person.
)

// AllNoticeKinds lists the kinds of notice.
func AllNoticeKinds() []NoticeKind {
	return []NoticeKind{NoticeAtRisk, NoticeLate, NoticeFailed, NoticeDone, NoticeSite}
}
