"""A tiny second reading of the access rules, and random worlds to compare the product with it."""

from dataclasses import dataclass

LEVELS = ["public", "internal", "confidential", "restricted"]
USERS = ["hr", "admins", "ann", "Ann", "everyone", "role:hr"]
GROUPS = ["admins", "eng-admins", "Admins", "hr", "hr-admins", "it admins", "CN=hr,OU=it", "o'neil", "人事"]
ROLES = ["role:hr", "role:admins", "role:eng-admins", "role:temp"]
NAMES = ["everyone", *(f"user:{user}" for user in USERS), *(f"group:{group}" for group in GROUPS), *ROLES]
CONDITIONS = {"collection": ["hr", "hr-eu", "HR", "crm"], "region": ["eu", "eu-west"]}


@dataclass
class RandomPolicy:
    rules: list  # (subject, scope, level, effect)
    links: list  # (member, role)

    @classmethod
    def drawn(cls, random):
        def rule(effect, subjects):
            scope = {
                key: random.choice(values) for key, values in CONDITIONS.items() if random.random() < 0.4
            }
            return random.choice(subjects), scope, random.choice([*LEVELS, "*"]), effect

        rules = [rule("allow", [*NAMES, *["everyone"] * 4]) for _ in range(12)]
        rules += [rule("deny", NAMES[1:]) for _ in range(4)]
        random.shuffle(rules)
        return cls(rules, [(random.choice(NAMES[1:]), random.choice(ROLES)) for _ in range(7)])

    def text(self):
        lines = [
            f'p, "{subject}", read, {" ".join(map("=".join, scope.items())) or "*"}, {level}, {effect}'
            for subject, scope, level, effect in self.rules
        ]
        return "\n".join(lines + [f'g, "{member}", {role}' for member, role in self.links])

    def reads(self, user, groups, document):
        names = {"everyone", f"user:{user}", *(f"group:{group}" for group in groups)}
        for _ in self.links:
            names |= {role for member, role in self.links if member in names}
        facts, rank = {"collection": document["collection"], **document["tags"]}, LEVELS.index
        effects = set()
        for subject, scope, level, effect in self.rules:
            gap = 0 if level == "*" else rank(level) - rank(document["sensitivity"])
            if (
                subject in names
                and scope.items() <= facts.items()
                and (gap >= 0 if effect == "allow" else gap <= 0)
            ):
                effects.add(effect)
        return (
            effects == {"allow"}
            and bool(names & {*document["readers"]})
            and not names & {*document["denied"]}
        )


def random_access(random):
    return {
        "collection": random.choice(CONDITIONS["collection"]),
        "sensitivity": random.choice(LEVELS),
        "tags": {"region": random.choice(CONDITIONS["region"])} if random.random() < 0.6 else {},
        "readers": random.sample(NAMES, random.randint(0, 6)),
        "denied": random.sample(NAMES[1:], random.randint(0, 2)),
    }


def random_user(random):
    return random.choice(USERS), random.sample(GROUPS, random.randint(0, 4))
