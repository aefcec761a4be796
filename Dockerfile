FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# With the flags of "make build", a builder that shares the host's cache compiles little.
ARG VERSION
RUN CGO_ENABLED=0 go build -ldflags "-s -w -X github.com/deltagate/deltagate/cmd.release=$VERSION" -o /out/usr/local/bin/deltagate . && \
    mkdir -p /out/etc/ssl/certs /out/data /out/tmp && \
    cp /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ && \
    chown 65532:0 /out/data && chmod 775 /out/data && chmod 1777 /out/tmp

FROM scratch
COPY --from=build /out/ /
ENV PATH=/usr/local/bin
# A number, so that the kubelet can tell that it is not root. Any other user works too.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["deltagate"]
CMD ["serve", "--listen=:8080", "--sink-listen=off", "--data-dir=/data"]
