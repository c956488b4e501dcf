// These run on the instance, with nothing but the Python that cloud-init itself needs: 2.7 on Amazon Linux 2.

/** The data source in the images that image-builder makes for CAPA expects the data here, after the boot hooks. */
export const dataFile = '/etc/secret-userdata.txt';

/** What the boot hook prints on the console when it gives up. */
export const failureMarker = 'capstan-boot: failed: ';

/** What both fetch scripts start with. The stub defines their settings, `ORDER`, above it. */
const prelude = String.raw`
import base64, hashlib, hmac, json, os, sys, time, zlib
try:
    import urllib.request as http
except ImportError:
    import urllib2 as http

FILE = "${dataFile}"

def fetch(url, method, headers, body=None, direct=False):
    request = http.Request(url, body, headers)
    request.get_method = lambda: method
    opener = http.build_opener(http.ProxyHandler({} if direct else None))
    return opener.open(request, timeout=5 if direct else 30).read()

def metadata(path):
    for host in ("http://169.254.169.254", "http://[fd00:ec2::254]"):
        try:
            token = fetch(host + "/latest/api/token", "PUT", {"X-aws-ec2-metadata-token-ttl-seconds": "60"}, b"", True).decode()
        except Exception:
            continue
        try:
            return fetch(host + "/latest/meta-data/" + path, "GET", {"X-aws-ec2-metadata-token": token}, None, True).decode()
        except http.HTTPError:
            raise Exception("the instance metadata has no %s; is iamInstanceProfile set?" % path)
    raise Exception("the instance metadata service does not answer")

def signed(method, headers, body):
    path = "iam/security-credentials/"
    role = json.loads(metadata(path + metadata(path).split()[0]))
    now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    headers.update({"host": ORDER["host"], "x-amz-date": now, "x-amz-security-token": role["Token"]})
    names = sorted(headers)
    lines = [method, ORDER["path"], ""] + [name + ":" + headers[name] for name in names]
    lines += ["", ";".join(names), hashlib.sha256(body).hexdigest()]
    scope = [now[:8], ORDER["region"], ORDER["service"], "aws4_request"]
    text = ["AWS4-HMAC-SHA256", now, "/".join(scope), hashlib.sha256("\n".join(lines).encode()).hexdigest()]
    key = ("AWS4" + role["SecretAccessKey"]).encode()
    for part in scope:
        key = hmac.new(key, part.encode(), hashlib.sha256).digest()
    signature = hmac.new(key, "\n".join(text).encode(), hashlib.sha256).hexdigest()
    headers["authorization"] = "AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s" % (
        role["AccessKeyId"], "/".join(scope), ";".join(names), signature)
    return headers

def patiently(action, *arguments):
    deadline = time.time() + ORDER["patience"]
    while True:
        try:
            return action(*arguments)
        except Exception:
            if time.time() >= deadline:
                raise
            time.sleep(3)

def save(path, content):
    with open(path + ".new", "wb") as out:
        out.write(content)
        out.flush()
        os.fsync(out.fileno())
    os.rename(path + ".new", path)

def once(main):
    os.umask(0o077)
    prefix, source = ORDER["prefix"], FILE + ".source"
    try:
        # Hooks run at every boot, and an image may have been made from another node's disk.
        if os.path.exists(source) and open(source).read() == prefix:
            return
        if os.path.exists(FILE):
            os.remove(FILE)
        main(prefix, lambda: save(source, prefix.encode()))
    except Exception as error:
        message = "${failureMarker}%s" % error
        try:
            # Older versions of cloud-init keep a hook's output to their log.
            with open("/dev/console", "a") as console:
                console.write(message + "\n")
        finally:
            sys.exit(message)
`;

/** Fetches the chunks with the instance's role, writes the data file, and deletes the chunks. */
export const fetchScript = String.raw`${prelude}
SSM = ORDER["service"] == "ssm"

def call(action, arguments):
    body = json.dumps(arguments).encode()
    target = ("AmazonSSM." if SSM else "secretsmanager.") + action
    headers = signed("POST", {"content-type": "application/x-amz-json-1.1", "x-amz-target": target}, body)
    try:
        return json.loads(fetch(ORDER["endpoint"], "POST", headers, body).decode() or "{}")
    except http.HTTPError as error:
        code = json.loads(error.read().decode()).get("__type", error.code)
        raise Exception("%s:%s failed (%s)" % (ORDER["service"], action, code))

def read(name):
    if SSM:
        return call("GetParameter", {"Name": name, "WithDecryption": True})["Parameter"]["Value"]
    return call("GetSecretValue", {"SecretId": name})["SecretBinary"]

def delete(name):
    if SSM:
        return call("DeleteParameter", {"Name": name})
    return call("DeleteSecret", {"SecretId": name, "ForceDeleteWithoutRecovery": True})

def main(prefix, mark_done):
    own = prefix + "-" + patiently(metadata, "ami-launch-index").strip() if ORDER["shared"] else prefix
    names = [own + ORDER["separator"] + str(index) for index in range(ORDER["count"])]
    packed = b"".join(base64.b64decode(patiently(read, name)) for name in names)
    save(FILE, zlib.decompress(packed, 31))
    mark_done()
    try:
        for name in names:
            delete(name)
    except Exception as error:
        sys.stderr.write("capstan-boot: the controller will delete the data, since %s\n" % error)

once(main)
`;

/** Fetches an S3 object into the data file: with the instance's role, unless its URL is presigned. */
export const objectScript = String.raw`${prelude}
def read():
    empty = {"x-amz-content-sha256": hashlib.sha256(b"").hexdigest()}
    return fetch(ORDER["endpoint"], "GET", {} if "?" in ORDER["endpoint"] else signed("GET", empty, b""))

def main(prefix, mark_done):
    save(FILE, patiently(read))
    mark_done()

once(main)
`;

/**
 * A part handler. Handlers are ended in the order of their registration, so this one's end comes last. It then puts
 * the fetched data through cloud-init's own handlers, just before cloud-init reads its configuration again.
 */
export const handlerScript = String.raw`#part-handler
handler_version = 2
frequency = "always"

def list_types():
    return ["text/x-capstan-bootstrap"]

def handle_part(cloud, ctype, filename, payload, frequency):
    if ctype != "__end__":
        return
    import sys
    from cloudinit import stages, user_data
    with open("${dataFile}", "rb") as data:
        message = user_data.UserDataProcessor(cloud.paths).process(data.read())
    # A part handler in the data gets this module's name.
    sys.modules.pop(__name__, None)
    init = stages.Init()
    init.datasource, init._paths, init._cfg, init._distro = cloud.datasource, cloud.paths, cloud.cfg, cloud.distro
    init._do_handlers(message, init._default_handlers(), frequency)
`;
