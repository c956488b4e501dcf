# The bundle is plain JavaScript, so one native build serves every target platform.
FROM --platform=$BUILDPLATFORM node:24.16.0-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.ts

# Node and its libraries, without a shell or a package manager.
FROM gcr.io/distroless/nodejs24-debian13:nonroot
LABEL org.opencontainers.image.title=Capstan org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /src/dist /capstan
COPY LICENSE /capstan/
USER 65532:65532
ENTRYPOINT ["/nodejs/bin/node", "/capstan/capstan.js"]
CMD ["manager"]
