# The replies of a scripted model, to try the example with no real one.
- tool: write_digest
  args:
    content: |
      1. Checkout fails for every customer who has a coupon (support)
      2. Publish the release notes, due today (team)
      3. Renew the TLS certificate before Friday (team)
- tool: finish
  args: { summary: Drafted three priorities. }
