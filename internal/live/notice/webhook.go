package notice

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// client follows no redirect, which would turn the POST into a GET and count a lost notice as delivered.
var client = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func postWebhook(ctx context.Context, address Address, m Message) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(address.To), bytes.NewReader(m.JSON))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	if code := response.StatusCode; code/100 != 2 {
		// The body is left out, since an error page may repeat the URL.
		return fmt.Errorf("it answered %d %s", code, http.StatusText(code))
	}
	return nil
}

func withoutURL(err error) error {
	if named, ok := errors.AsType[*url.Error](err); ok {
		return named.Err
	}
	return err
}
