"""Corrects state inside moto that no AWS call can set. Everything else belongs in the gateway's models."""

import ipaddress
import re
from collections import defaultdict

from moto.moto_api._internal import mock_random

dns_names = set()


def new_dns_name():
    """Balancer names must resolve without a query leaving the machine, which only a literal address guarantees."""
    while (name := "127.1.%d.%d" % (mock_random.randrange(256), mock_random.randrange(1, 255))) in dns_names:
        pass
    dns_names.add(name)
    return name


def wrap(owner, name):
    """Replaces a method by the decorated function, which gets the original as its first argument."""
    original = getattr(owner, name)
    return lambda wrapper: setattr(owner, name, lambda *args, **kwargs: wrapper(original, *args, **kwargs))


def ec2():
    from moto.ec2.models import vpcs
    from moto.ec2.models.elastic_network_interfaces import NetworkInterface
    from moto.ec2.models.instances import Instance
    from moto.ec2.models.tags import TagBackend

    # moto adds the groups that the instance was launched with, so they could never be taken away.
    NetworkInterface.group_set = property(lambda self: self._group_set)

    @wrap(vpcs, "random_ipv6_cidr")
    def drop_leading_zeros(original):
        return str(ipaddress.ip_network(original()))

    @wrap(TagBackend, "create_tags")
    def count_only_users_tags(original, self, resource_ids, tags):
        """AWS's own tags take none of the 50 places."""
        held = [self.tags[each] for each in resource_ids if each in self.tags]
        reserved = [{key: own.pop(key) for key in list(own) if key.startswith("aws:") and key not in tags} for own in held]
        try:
            return original(self, resource_ids, tags)
        finally:
            for own, taken in zip(held, reserved):
                own.update(taken)

    @wrap(Instance, "prep_nics")
    def delete_own_interfaces_on_termination(original, self, specs, **kwargs):
        original(self, specs, **kwargs)
        for index, nic in self.nics.items():
            spec = next((each for each in specs if int(each["DeviceIndex"]) == index), {})
            nic.delete_on_termination = spec.get("DeleteOnTermination", "NetworkInterfaceId" not in spec)


def elb():
    from moto.elb.exceptions import TooManyTagsError
    from moto.elb.models import LoadBalancer

    LoadBalancer.canonical_hosted_zone_name_id = "Z35SXDOTRQ7X7K"

    @wrap(LoadBalancer, "__init__")
    def resolve_locally(original, self, *args, **kwargs):
        original(self, *args, **kwargs)
        self.dns_name = new_dns_name()

    @wrap(LoadBalancer, "add_tag")
    def allow_fifty_tags(_, self, key, value):
        if len({*self.tags, key}) > 50:
            raise TooManyTagsError()
        self.tags[key] = value


def actions_of(balancer):
    for listener in balancer.listeners.values():
        yield from (action.data for action in listener.default_actions)
        yield from (action.data for rule in listener.rules.values() for action in rule.actions)


def elbv2():
    from moto.elbv2.exceptions import TooManyTagsError
    from moto.elbv2.models import ELBv2Backend

    @wrap(ELBv2Backend, "add_tags")
    def allow_fifty_tags(_, self, resource_arns, tags):
        for arn in resource_arns:
            self._get_resource_by_arn(arn)
            if len({*self.tagging_service.get_tag_dict_for_resource(arn), *(tag["Key"] for tag in tags)}) > 50:
                raise TooManyTagsError()
            self.tagging_service.tag_resource(arn, tags)

    @wrap(ELBv2Backend, "create_load_balancer")
    def name_by_type(original, self, *args, tags=None, **kwargs):
        balancer = original(self, *args, **kwargs)
        del self.load_balancers[balancer.arn]
        prefix = {"network": "net", "gateway": "gwy"}.get(balancer.type, "app")
        balancer.arn = balancer.arn.replace("/app/", f"/{prefix}/", 1)
        balancer.dns_name = new_dns_name()
        self.load_balancers[balancer.arn] = balancer
        self.tagging_service.tag_resource(balancer.arn, tags)
        return balancer

    @wrap(ELBv2Backend, "describe_target_groups")
    def forget_deleted_listeners(original, self, *args, **kwargs):
        users = defaultdict(list)
        for arn, balancer in self.load_balancers.items():
            for target in set(re.findall(r"arn:[^']+", str(list(actions_of(balancer))))):
                users[target].append(arn)
        for group in self.target_groups.values():
            group.load_balancer_arns = users[group.arn]
        return original(self, *args, **kwargs)


def s3():
    from moto.iam.access_control import PermissionResult
    from moto.s3 import responses
    from moto.s3.models import FakeBucket

    region = "<BucketRegion>{{ bucket.region_name }}</BucketRegion>"
    responses.S3_ALL_BUCKETS = responses.S3_ALL_BUCKETS.replace("</Bucket>", f"{region}</Bucket>")

    @wrap(FakeBucket, "get_permission")
    def treat_as_tls(original, self, *args):
        """moto ignores conditions, so a statement against plain HTTP would deny everything."""
        result = original(self, *args)
        is_about_tls = result == PermissionResult.DENIED and b"aws:SecureTransport" in self.policy
        return PermissionResult.NEUTRAL if is_about_tls else result


def apply(service):
    {"ec2": ec2, "elb": elb, "elbv2": elbv2, "s3": s3}.get(service, lambda: None)()
