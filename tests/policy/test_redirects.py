from streamspider.model import Request
from streamspider.policy.redirects import redirected


def test_redirects_treat_method_body_and_credentials_as_browsers_do():
    headers = {"Authorization": "x", "Content-Type": "a/b"}
    post = Request("http://a.test/", method="POST", body=b"1", headers=headers)
    near, far = "http://a.test/x", "http://b.test/"
    assert redirected(post, 302, near) == Request(near, headers={"Authorization": "x"})
    moved = redirected(post, 307, far)
    assert (moved.method, moved.body, moved.headers) == ("POST", b"1", {"Content-Type": "a/b"})
